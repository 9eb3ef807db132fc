"""What can be learned from a dataset or a finished run.

`results` computes a run's metrics, `comparing` sets folds or runs side by side, `review` leads from
mistakes to fixes, and `audit` is the dataset check. `ahead` stores a large run's figures.
"""

"""The frozen networks in torch, and their export to ONNX. Only a first use imports this."""

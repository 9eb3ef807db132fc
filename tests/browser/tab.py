"""A tab without a browser: it asks for pages by Streamlit's websocket, and keeps all that comes."""

from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from tests.serving import PATIENCE_MS


@dataclass
class Screen:
    query: dict
    sent: bytes = b""  # everything, also what is in a closed menu or in a component's data
    elements: list = field(default_factory=list)

    def all(self, kind):
        return [getattr(each, kind) for each in self.elements if each.HasField(kind)]


class Tab:
    def __init__(self, client, socket):
        self._client, self._socket, self._session = client, socket, ""

    def open(self, page, query, pressed=None):
        """Run a page. `pressed` is the id of a row of buttons, and the label of one of them."""
        request, screen = BackMsg(), Screen(query)
        request.rerun_script.page_name = "" if page == "home" else page
        request.rerun_script.query_string = urlencode(query)
        if pressed:
            state = request.rerun_script.widget_states.widgets.add(id=pressed[0])
            state.string_array_value.data.append(pressed[1])
        for message in self._answers_to(request):
            screen.sent += message.SerializeToString()
            match message.WhichOneof("type"):
                case "new_session":
                    self._session = message.new_session.initialize.session_id
                case "page_info_changed":
                    screen.query = dict(parse_qsl(message.page_info_changed.query_string))
                case "delta":
                    screen.elements.append(message.delta.new_element)
                case "script_finished" if message.script_finished == message.FINISHED_SUCCESSFULLY:
                    return screen

    def views(self, page, query):
        """Open a page, and each view that its rows of buttons lead to."""
        waiting, pressed = [(query, None)], set()
        while waiting:
            query, label = waiting.pop()
            screen = self.open(page, query)
            if label:
                (row,) = [r for r in screen.all("button_group") if r.id.endswith(label[0])]
                screen = self.open(page, screen.query, (row.id, label[1]))
            yield screen
            for row in screen.all("button_group"):
                name = row.id.rpartition("-")[2]
                others = {(name, each.content) for each in row.options} - pressed
                pressed |= others
                others -= {(name, shown) for shown in row.raw_values}
                if name in ("view", "part"):
                    waiting += [(screen.query, each) for each in sorted(others)]

    def download(self, button):
        """Press a download button of the page that is open, and return the file."""
        url = button.url
        if button.deferred_file_id:
            request = BackMsg()
            request.backend_operation_request.session_id = self._session
            request.backend_operation_request.deferred_file.file_id = button.deferred_file_id
            answers = self._answers_to(request)
            answer = next(m for m in answers if m.HasField("backend_operation_response"))
            assert not answer.backend_operation_response.error_msg, button.label
            url = answer.backend_operation_response.deferred_file.url
        return self._client.get(url).raise_for_status().content

    def _answers_to(self, request):
        self._socket.send(request.SerializeToString())
        while True:
            yield ForwardMsg.FromString(self._socket.recv(timeout=3 * PATIENCE_MS / 1000))


@contextmanager
def tab_of(client, path="/_stcore/stream"):
    """Open a tab in the session of an HTTP client."""
    address = str(client.base_url.copy_with(scheme="ws", path=path))
    cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in client.cookies.items())}
    with connect(
        address, additional_headers=cookie, subprotocols=["streamlit"], proxy=None, max_size=None
    ) as socket:
        yield Tab(client, socket)

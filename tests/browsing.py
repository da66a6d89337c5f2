"""Waiting on the app in a browser by what it has sent and answered, never by the clock."""

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

PATIENCE = 120_000


class Line:
    """Sits between a page and the app. Make it before the page is opened."""

    def __init__(self, page):
        self.page, self.requests, self.drawings = page, [], 0
        page.route_web_socket("**/_stcore/stream", self._connect)

    def _connect(self, browser):
        self.server = browser.connect_to_server()

        def sent(frame):
            if (message := BackMsg.FromString(frame)).HasField("rerun_script"):
                self.requests.append(message)
            self.server.send(frame)

        def received(frame):
            message = ForwardMsg.FromString(frame)
            if message.HasField("script_finished") and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                self.drawings += 1
            browser.send(frame)

        browser.on_message(sent)
        self.server.on_message(received)

    def send_late(self, message):
        """As if it had been on its way all this time. Returns once the page is drawn again."""
        before = self.drawings
        self.server.send(message.SerializeToString())
        until(self.page, lambda: self.drawings > before)
        at_rest(self.page)


def until(page, condition):
    """Playwright learns what the browser does only while it is called."""
    for _ in range(PATIENCE // 50):
        if condition():
            return
        page.wait_for_timeout(50)
    raise AssertionError("the condition never came true")


def at_rest(page):
    """No script runs, and no table or chart is still loading, which would move what is below it."""
    page.locator("[data-test-script-state=notRunning]:not(:has([data-testid=stSkeleton]))").wait_for()


def patient_context(browser, **options):
    context = browser.new_context(**options)
    context.set_default_timeout(PATIENCE)
    return context

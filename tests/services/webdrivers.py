"""Firefox and WebKitGTK under Selenium. Each is given its programs by path, so that Selenium downloads nothing."""

import os
from contextlib import contextmanager
from unittest.mock import patch

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.remote.command import Command
from selenium.webdriver.remote.file_detector import UselessFileDetector
from xvfbwrapper import Xvfb

from tests.services.processes import find_program, free_port

FIREFOX_PREFERENCES = {
    # Marionette's own profile turns off updates and reports. These stop the rest, and every look-up of a host.
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    # A mouse, as on a desktop.
    "ui.primaryPointerCapabilities": 6,
    "ui.allPointerCapabilities": 6,
}
MARIONETTE_COMMANDS = {
    Command.ADD_COOKIE: "AddCookie",
    Command.CLICK_ELEMENT: "ElementClick",
    Command.DELETE_ALL_COOKIES: "DeleteAllCookies",
    Command.GET: "Navigate",
    Command.GO_BACK: "Back",
    Command.REFRESH: "Refresh",
    Command.SCREENSHOT: "TakeScreenshot",
    Command.SEND_KEYS_TO_ELEMENT: "ElementSendKeys",
    Command.SET_WINDOW_RECT: "SetWindowRect",
    Command.W3C_ACTIONS: "PerformActions",
    Command.W3C_EXECUTE_SCRIPT: "ExecuteScript",
}


class MarionetteConnection:
    """Hands Selenium's commands to the WebDriver server inside Firefox, since Debian 12 has no geckodriver."""

    def __init__(self, marionette):
        self.marionette = marionette

    def execute(self, command, parameters):
        if command == Command.NEW_SESSION:
            return {"value": {"capabilities": self.marionette.start_session()}}
        if command == Command.SCREENSHOT:
            parameters = {"full": False}
        reply = self.marionette.client.request(f"WebDriver:{MARIONETTE_COMMANDS[command]}", parameters)
        if reply.error:
            raise WebDriverException(f"{reply.error['error']}: {reply.error['message']}")
        return reply.result if "value" in reply.result else {"value": reply.result}


@contextmanager
def firefox(log):
    """A driver for a new Firefox, which writes its console to `log`."""
    program = find_program(["firefox-esr", "firefox"], "firefox-esr")
    library = pytest.importorskip("marionette_driver.marionette", reason="It is installed on Linux only.")
    options = {"headless": True, "prefs": FIREFOX_PREFERENCES, "gecko_log": str(log), "workspace": str(log.parent)}
    # Only with this variable does a released Firefox heed `services.settings.server`.
    with patch.dict(os.environ, MOZ_REMOTE_SETTINGS_DEVTOOLS="1"):
        marionette = library.Marionette(bin=str(program), port=free_port(), **options)
    try:
        connection = MarionetteConnection(marionette)
        yield webdriver.Remote(connection, options=webdriver.FirefoxOptions(), file_detector=UselessFileDetector())
    finally:
        marionette.instance.close(clean=True)


@contextmanager
def webkit(log):
    """A driver for a new MiniBrowser, on a screen of its own. It asks for nothing but the pages that it is sent to."""
    program = find_program(["WebKitWebDriver"], "webkit2gtk-driver")
    find_program(["Xvfb"], "xvfb")
    homes = {f"XDG_{kind}_HOME": str(log.parent) for kind in ("CACHE", "CONFIG", "DATA")}
    environment = {**os.environ, **homes, "GDK_BACKEND": "x11", "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
    with Xvfb(width=1400, height=1000, environ=environment), log.open("w") as output:
        service = webdriver.WebKitGTKService(str(program), env=environment, log_output=output)
        with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
            driver.command_executor.client_config.timeout = 90
            yield driver

"""The asyncio client. Errors and plain data are in `sandbar`."""

from ._api import Api
from ._client import Sandbar
from ._files import Files
from ._process import Process
from ._sandbox import Sandbox

__all__ = ["Api", "Files", "Process", "Sandbar", "Sandbox"]

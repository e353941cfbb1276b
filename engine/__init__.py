"""Three searches for the structure that saves the most bits."""

import lazy_loader

# Names are imported on first use (see the stub beside this file), so a command pays for one method.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

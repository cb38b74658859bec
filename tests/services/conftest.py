"""Each server's module in support/servers/ has its fixture, which starts it on first use."""

import importlib
import pkgutil

import support.servers

for module in pkgutil.iter_modules(support.servers.__path__):
    names = vars(importlib.import_module(f"support.servers.{module.name}"))
    globals().update({name: value for name, value in names.items() if name.endswith("_server")})

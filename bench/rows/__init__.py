"""What is measured. Each module here has ROWS: by name, functions from the workspace to a Row."""

import importlib
import pkgutil

MODULES = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
ROWS = {name: row for module in MODULES for name, row in module.ROWS.items()}

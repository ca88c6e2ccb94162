"""Stop an install on an unsupported Python before pip tries to compile what it depends on."""

import sys
import sysconfig

from hatchling.metadata.plugin.interface import MetadataHookInterface


class SupportedPython(MetadataHookInterface):
    def update(self, metadata):
        if sysconfig.get_platform() in ("win32", "win-arm64"):
            sys.exit(
                'psi-xl needs the Python for x64: install "Windows installer (64-bit)" from '
                "python.org. It runs on ARM computers too, and works with 32-bit Excel."
            )

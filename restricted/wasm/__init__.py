"""The WebAssembly sandbox: a child process runs `agent`, and its instances run what is in `guest/`."""

UNLOADABLE = "cannot load the guest"
"""How an agent's last words start if the compiled guest is damaged."""

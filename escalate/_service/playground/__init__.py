"""The playground at `/`. Its page is the plain modules in static/, which need no build."""

from escalate._service.playground.routes import router

__all__ = ["router"]

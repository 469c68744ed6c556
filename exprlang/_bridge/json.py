"""Values as JSON, with tags for what JSON lacks."""

from exprlang._library import codec

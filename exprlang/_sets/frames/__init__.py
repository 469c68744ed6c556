"""The sets over dataframes. Nothing here is loaded until one meets a frame."""

import exprlang._frames  # noqa: F401  # Without Polars, it says what to install.

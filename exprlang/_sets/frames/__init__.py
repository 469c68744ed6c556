"""The sets over dataframes. Nothing here is loaded until one meets a frame."""

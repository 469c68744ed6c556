"""Where data goes in a submission."""

from exprlang._triage.flow import flow

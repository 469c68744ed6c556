"""Where data goes in a submission."""

from exprlang._authoring.flows import flow_of

"""From evidence to proposals, offline or by a model, for `reflect`."""

"""What the sources for Flux, Argo CD and the other controllers share."""

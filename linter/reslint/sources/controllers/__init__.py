"""The other controllers that deploy releases: k3s's HelmChart, and those that are only named."""

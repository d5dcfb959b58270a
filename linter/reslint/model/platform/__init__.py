"""What lies under the workloads: Ceph's pools, virtual addresses and their announcers."""

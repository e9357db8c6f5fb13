// Package export tests getting disks back with no ZFS. Under go test it reads
// recorded streams; e2e/lab/test export compares with zvols on real OpenZFS.
package export

// Package vms tests the backup and restore of virtual machines on real libvirt
// and OpenZFS. Run it with e2e/lab/test vms.
package vms

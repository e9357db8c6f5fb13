// Package faults tests that backups survive dying processes, cut links, failing
// stores and a log that goes back in time.
package faults

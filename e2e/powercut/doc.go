// Package powercut tests, in the lab, what is left of backups when a disk loses
// its unsynced writes or fills up.
package powercut

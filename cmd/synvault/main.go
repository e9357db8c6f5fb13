// Command synvault backs up and restores VMs, ZFS datasets and rqlite clusters.
package main

import (
	"os"

	"github.com/synvault/synvault/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

package cli

import "github.com/spf13/cobra"

func (c *CLI) addVMCommands(root *cobra.Command) {}

// addAllVMs gives `job add` its --all-vms.
func (c *CLI) addAllVMs(add *cobra.Command, flags *jobFlags) {}

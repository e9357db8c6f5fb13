package cli

import "github.com/spf13/cobra"

func (c *CLI) addClusterCommands(root *cobra.Command) {}

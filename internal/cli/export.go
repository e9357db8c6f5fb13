package cli

import "github.com/spf13/cobra"

func (c *CLI) addExportCommand(root *cobra.Command) {}

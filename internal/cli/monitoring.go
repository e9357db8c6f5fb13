package cli

import "github.com/spf13/cobra"

func (c *CLI) addMonitoringCommands(root *cobra.Command) {}

package cli

import "github.com/spf13/cobra"

func (c *CLI) demoCommand() *cobra.Command { return &cobra.Command{Use: "demo"} }

package cli

import "github.com/spf13/cobra"

// addCompletions teaches the shell the names that each command takes.
func (c *CLI) addCompletions(root *cobra.Command) {}

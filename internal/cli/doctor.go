package cli

import "github.com/spf13/cobra"

func (c *CLI) addDoctorCommand(root *cobra.Command) {}

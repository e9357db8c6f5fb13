package cli

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/export"
	"github.com/synvault/synvault/internal/node"
)

func (c *CLI) exportCommand() *cobra.Command {
	var from selectionFlags
	var disk, output string
	cmd := &cobra.Command{
		Use:   "export POINT --output FILE",
		Short: "Write one disk of a point as a raw image, with no ZFS",
		Long:  "Write one zvol of a point as a sparse raw image. It takes neither ZFS nor root.\n\n" + pointHelp,
		Example: `  synvault export web --output web.raw
  synvault export web --disk vdb --identity backup.key --output data.raw
  synvault export web --output - | ssh newhost 'cat > web.raw'`,
		Args: cobra.ExactArgs(1),
		RunE: c.connected(node.Long, func(ctx context.Context, client *api.Client, args []string) error {
			selection, err := from.selection(args[0])
			if err != nil {
				return err
			}
			selection.Disk = disk
			task, err := c.export(ctx, client, selection, output)
			return c.showDownload("Exported", task, output, err)
		}),
	}
	from.addTo(cmd)
	cmd.Flags().StringVar(&disk, "disk", "", "`NAME` of a VM's disk, such as vda, or of a zvol (default the only one)")
	cmd.Flags().StringVar(&output, "output", "", "write the image to a new `FILE`, or to standard output for -")
	_ = cmd.MarkFlagRequired("output") // the flag exists
	return cmd
}

// export puts a file together itself. A pipe cannot be written out of order, so
// for one it leaves that to the server.
func (c *CLI) export(ctx context.Context, client *api.Client, selection app.Selection, output string) (app.Task, error) {
	if isStream(output) {
		return c.save(ctx, client, api.DownloadDisk, selection, output)
	}
	return c.fromAnyCopy(ctx, client, selection, func(selection app.Selection) (task app.Task, repeatable bool, err error) {
		err = createFile(output, func(file *os.File) (err error) {
			task, err = c.receive(ctx, client, api.DownloadDiskStreams, selection, func(streams io.Reader) error {
				return export.Assemble(file, streams)
			})
			return err
		})
		return task, true, err
	})
}

package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/bundle"
	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/node"
	"github.com/synvault/synvault/pkg/events"
)

func (c *CLI) clusterCommand() *cobra.Command {
	return group("cluster", "Back up and restore a partitioned rqlite or SQLite cluster",
		c.clusterBackupCommand(), c.clusterRestoreCommand(), c.clusterResumeCommand())
}

func (c *CLI) clusterBackupCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:     "backup NAME --output FILE",
		Short:   "Write all partitions of a cluster to one tar",
		Example: "  synvault cluster backup orders --output orders.tar",
		Args:    cobra.ExactArgs(1),
		RunE: c.connected(node.Long, func(ctx context.Context, client *api.Client, args []string) error {
			var manifest bundle.Manifest
			_, err := c.writeOutput(output, func(w io.Writer) error {
				archive, warnings, err := client.DownloadBundle(ctx, api.ClusterRef{Cluster: args[0]})
				if err != nil {
					return err
				}
				defer archive.Close()
				for _, warning := range warnings {
					c.notef("warning: %s", warning)
				}
				manifest, err = bundle.Copy(w, archive)
				return err
			})
			if err != nil || output == "-" {
				return err
			}
			return c.show(manifest, func() {
				c.printf("Backed up %s of cluster %s to %s: %s.", human.Count(manifest.PartitionCount, "partition"), args[0], output, human.Size(manifest.Bytes()))
			})
		}),
	}
	cmd.Flags().StringVar(&output, "output", "", "write the bundle to a new `FILE`, or to standard output for -")
	_ = cmd.MarkFlagRequired("output") // the flag exists
	return cmd
}

func (c *CLI) clusterRestoreCommand() *cobra.Command {
	var from selectionFlags
	var restore api.ClusterRestore
	var host events.Host
	cmd := &cobra.Command{
		Use:   "restore NAME BUNDLE|POINT",
		Short: "Replace a cluster's data by a backup",
		Long: "Check, migrate and reconcile a backup, then stop the application, load every partition and start it again.\n\n" +
			"BUNDLE is a file that exists, or - for standard input. " + pointHelp,
		Example: `  synvault cluster restore orders orders.tar --dry-run
  synvault cluster restore orders orders.tar --force
  synvault cluster restore orders orders --before '2027-01-31 14:00' --force`,
		Args: cobra.ExactArgs(2),
		RunE: c.connected(node.Long, func(ctx context.Context, client *api.Client, args []string) (err error) {
			var report events.ClusterReport
			restore.Cluster = args[0]
			switch {
			case !namesBundle(args[1]):
				report, err = c.restoreClusterPoint(ctx, client, restore, from, args[1], host)
			case from != selectionFlags{} || host != "":
				err = events.Errorf(events.CodeInvalid, "%s is a bundle; --identity, --repo, --before and --host are for points", args[1])
			default:
				report, err = c.restoreBundle(ctx, client, restore, args[1])
			}
			if err != nil {
				return err
			}
			return c.show(report, func() { c.printClusterReport(args[0], report) })
		}),
	}
	from.addTo(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&restore.Force, "force", false, "replace the data that the cluster holds, after a safety backup")
	flags.BoolVar(&restore.DryRun, "dry-run", false, "check everything and print the report, but change nothing")
	flags.BoolVar(&restore.NoMigrate, "no-migrate", false, "load older images as they are")
	flags.StringVar((*string)(&host), "host", "", "host whose coordinator restores a point (default the source's)")
	return cmd
}

// namesBundle tells a file from a point. No job's name holds a slash.
func namesBundle(argument string) bool {
	info, err := os.Stat(argument)
	return err == nil && !info.IsDir() || argument == "-" || strings.Contains(argument, "/") || strings.HasSuffix(argument, ".tar")
}

func (c *CLI) restoreBundle(ctx context.Context, client *api.Client, restore api.ClusterRestore, path string) (events.ClusterReport, error) {
	archive := c.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return events.ClusterReport{}, events.Errorf(events.CodeInvalid, "%w", err)
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return events.ClusterReport{}, events.Errorf(events.CodeInvalid, "%s is a folder; pack it with: tar -C %[1]s -cf bundle.tar .", path)
		}
		archive = file
	}
	report, err := client.UploadBundle(ctx, restore, archive)
	if errors.Is(err, errInterrupted) && !restore.DryRun {
		err = fmt.Errorf("%w; if the restore had raised its flag, `synvault status` shows how it stands", err)
	}
	c.warn(report.Warnings)
	return report, err
}

func (c *CLI) restoreClusterPoint(ctx context.Context, client *api.Client, restore api.ClusterRestore,
	from selectionFlags, name string, host events.Host,
) (report events.ClusterReport, err error) {
	selection, err := from.selection(name)
	if err != nil {
		return report, err
	}
	point, err := api.GetPoint.Call(ctx, client, app.PointRef{ID: selection.Point, Before: selection.Before})
	if err != nil {
		return report, err
	}
	if source, _ := events.ParseSource(point.Source); source.Kind != events.SourceCluster { // the server wrote it
		return report, events.Errorf(events.CodeInvalid, "point %s is of %s, which is not a cluster", point.ID.Short(), point.Source)
	}
	task, err := api.Restore.Call(ctx, client, app.RestoreInput{Body: app.Restore{
		Selection: selection, Host: host, Name: restore.Cluster, Force: restore.Force, DryRun: restore.DryRun, NoMigrate: restore.NoMigrate,
	}})
	if err != nil {
		return report, err
	}
	if task, err = c.follow(ctx, client, task); err != nil {
		return report, err
	}
	err = json.Unmarshal(task.Restored.Report, &report)
	return report, err
}

func (c *CLI) clusterResumeCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "resume NAME",
		Short:   "Call off a halted restore: lower the flag and run the start hook",
		Example: "  synvault cluster resume orders",
		Args:    cobra.ExactArgs(1),
		RunE: c.connected(node.Long, func(ctx context.Context, client *api.Client, args []string) error {
			flag, err := api.ResumeCluster.Call(ctx, client, api.ClusterResume{Cluster: args[0], Force: force})
			if err != nil {
				return err
			}
			return c.show(flag, func() { c.printf("Cluster %s takes writes.", flag.Cluster) })
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "even if some partitions were loaded and others not")
	return cmd
}

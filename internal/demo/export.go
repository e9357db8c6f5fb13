package demo

import (
	"context"

	"github.com/synvault/synvault/internal/export/sample"
)

func exportAct() act {
	return act{
		title:   "Get a VM's disk back with no ZFS",
		prepare: func(*demo) (string, error) { return "", nil },
		perform: exportDisk,
	}
}

func exportDisk(ctx context.Context, d *demo) (Proof, error) {
	repository, image := d.path("recorded"), d.path("web.raw")
	want, err := sample.Write(ctx, repository)
	if err != nil {
		return Proof{}, err
	}
	d.say("./recorded holds a full `zfs send` and two incrementals, recorded on OpenZFS.\nThere, the zvol had SHA-256 %s.", want)
	for _, args := range [][]string{
		{"repo", "add", "recorded", repository, "--existing"},
		{"verify", sample.Job},
		{"export", sample.Job, "--disk", "vda", "--output", image},
	} {
		if err := d.run(ctx, args...); err != nil {
			return Proof{}, err
		}
	}
	return d.prove("the exported web.raw", image, want)
}

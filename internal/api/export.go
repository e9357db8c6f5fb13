package api

import "github.com/synvault/synvault/internal/export"

// One disk of a point, for a machine with no ZFS.
var (
	DownloadDisk        = defineDownload("download-disk", "POST download/disk", "Download one disk of a point as a raw image", export.Image)
	DownloadDiskStreams = defineDownload("download-disk-streams", "POST download/disk-streams",
		"Download the send streams of one disk, back to back", export.Streams)
)

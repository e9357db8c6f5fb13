package events

// The roles of a VM's streams that are not datasets.
const (
	// RoleDefinition is the libvirt definition, passwords included.
	RoleDefinition Role = "definition"
	// RoleFirmware is a tar of the NVRAM and TPM state that no dataset of the VM holds.
	RoleFirmware Role = "firmware"
)

// VM identifies the virtual machine of a restore point, and says where in the
// point's datasets its parts are.
type VM struct {
	Name  string `json:"name"`
	Slug  string `json:"slug"`
	UUID  string `json:"uuid"`
	Disks []Disk `json:"disks,omitempty"`
	// Files are the other files of the definition that the datasets hold, by
	// their use: "nvram", "tpm", "kernel", "cdrom-sda" and so on.
	Files map[string]DatasetPath `json:"files,omitempty"`
}

// Disk is one disk of a VM.
type Disk struct {
	// Target is the disk's name in the definition, such as "vda".
	Target string `json:"target"`
	// Images has the image that the guest writes to, then its backing chain.
	Images []Image `json:"images"`
}

// Image is a zvol or an image file.
type Image struct {
	DatasetPath
	Format string `json:"format"`
}

// DatasetPath names a zvol, or a file or directory in a filesystem.
type DatasetPath struct {
	Dataset string `json:"dataset"`
	// Path is relative to the filesystem's root, and empty for a zvol.
	Path string `json:"path,omitempty"`
}

// Package qcow2test makes images for tests that have no qemu-img.
package qcow2test

import "encoding/binary"

const clusterBits = 12

// Image returns an empty 1 MiB image that QEMU accepts. The backing file and
// its format may be empty.
func Image(backing, format string) []byte {
	const cluster, headerLength = 1 << clusterBits, 104
	be := binary.BigEndian
	// The clusters are the header, the refcount table, its one block, and the L1 table.
	image := make([]byte, 4*cluster)
	copy(image, "QFI\xfb\x00\x00\x00\x03")
	be.PutUint32(image[20:], clusterBits)
	be.PutUint64(image[24:], 1<<20)
	be.PutUint32(image[36:], 1)
	be.PutUint64(image[40:], 3*cluster)
	be.PutUint64(image[48:], cluster)
	be.PutUint32(image[56:], 1)
	be.PutUint32(image[96:], 4)
	be.PutUint32(image[100:], headerLength)
	be.PutUint64(image[cluster:], 2*cluster)
	copy(image[2*cluster:], "\x00\x01\x00\x01\x00\x01\x00\x01")

	if format != "" {
		be.PutUint32(image[headerLength:], 0xe2792aca)
		be.PutUint32(image[headerLength+4:], uint32(len(format)))
		copy(image[headerLength+8:], format)
	}
	if backing != "" {
		const nameAt = 256
		be.PutUint64(image[8:], nameAt)
		be.PutUint32(image[16:], uint32(len(backing)))
		copy(image[nameAt:], backing)
	}
	return image
}

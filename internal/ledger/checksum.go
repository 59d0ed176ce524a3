package ledger

import "hash/crc32"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum is what the ledger knows of a file's bytes. It measures what is written to it.
type Checksum struct {
	Size   int64
	CRC32C uint32
}

// Write never fails.
func (c *Checksum) Write(data []byte) (int, error) {
	c.Size, c.CRC32C = c.Size+int64(len(data)), crc32.Update(c.CRC32C, castagnoli, data)
	return len(data), nil
}

// Checksum returns the one that the file was committed with.
func (f File) Checksum() Checksum { return Checksum{f.Size, f.CRC32C} }

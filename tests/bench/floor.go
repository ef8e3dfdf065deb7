package main

import (
	"bufio"
	"bytes"
	"os"
	"path/filepath"
)

// floorFlag makes this program the least that a durable server can be.
const floorFlag = "--floor"

func (b *bench) floorCommand() []string {
	return []string{must(os.Executable()), floorFlag, filepath.Join(b.dir, "floor")}
}

// serveFloor answers each request with the same reply, after a small write and a sync. It parses nothing.
func serveFloor(path string) {
	const records = 800
	file, record := must(os.Create(path)), make([]byte, 600)
	must(file.Write(make([]byte, records*len(record))))
	check(file.Sync())
	for i, lines := 0, bufio.NewScanner(os.Stdin); lines.Scan(); i++ {
		if bytes.Contains(lines.Bytes(), []byte(`"id":`)) {
			must(file.WriteAt(record, int64(i%records*len(record))))
			check(syncData(file))
			must(os.Stdout.WriteString(`{"result":{"content":[{"text":"{}"}]}}` + "\n"))
		}
	}
}

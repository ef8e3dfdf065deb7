package isaac

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// fingerprintBytes is how much a fingerprint covers at each of its two places.
	fingerprintBytes = 1024
	// maxScanBytes bounds the time of one reading. The newest bytes are read.
	maxScanBytes = 256 << 20
	// lookBackBytes is how far before a mark the start of its entry is sought.
	lookBackBytes = 64 << 10
)

var errLogPathUnknown = errors.New("its path is not known")

// A LogMark is a position in Isaac's log.
type LogMark struct {
	Path   string `json:"path" msgpack:"path"`
	Offset int64  `json:"offset" msgpack:"offset"`
	// Fingerprint is a hash of the file's first bytes and of those just before
	// Offset. It tells a file that grew from one that was replaced or rewritten.
	Fingerprint string `json:"fingerprint" msgpack:"fingerprint"`
}

// A logFile is an open log, as long as it was when it was opened.
type logFile struct {
	file *os.File
	size int64
}

func openLog(path string) (logFile, error) {
	if path == "" {
		return logFile{}, errLogPathUnknown
	}
	// Look before opening, since opening a pipe would block.
	info, err := os.Stat(path)
	if err != nil {
		return logFile{}, err
	}
	if !info.Mode().IsRegular() {
		return logFile{}, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	return logFile{file, info.Size()}, err
}

func (l logFile) close() { _ = l.file.Close() }

func (l logFile) markAt(offset int64) (LogMark, error) {
	mark := LogMark{Path: l.file.Name()}
	span := min(offset, fingerprintBytes)
	covered := make([]byte, 2*span)
	_, firstErr := l.file.ReadAt(covered[:span], 0)
	_, lastErr := l.file.ReadAt(covered[span:], offset-span)
	if err := errors.Join(firstErr, lastErr); err != nil {
		return mark, err
	}
	hash := sha256.Sum256(covered)
	mark.Offset, mark.Fingerprint = offset, hex.EncodeToString(hash[:8])
	return mark, nil
}

// continues reports whether l is the file in which mark was made.
func (l logFile) continues(mark LogMark) bool {
	if mark.Offset <= 0 {
		return mark.Offset == 0
	}
	current, err := l.markAt(mark.Offset)
	return err == nil && mark.Offset <= l.size && current.Fingerprint == mark.Fingerprint
}

// scanStart returns where to begin, to see whole the entry that offset falls in.
func (l logFile) scanStart(offset int64) int64 {
	next := make([]byte, 128)
	// A read that fails here fails again in the scan, which reports it.
	n, _ := l.file.ReadAt(next, offset)
	if _, isHeader := parseHeader(next[:n]); isHeader || n == 0 {
		return offset
	}
	return max(0, offset-lookBackBytes)
}

// readLog collects the warnings and errors after a mark, in constant memory.
func readLog(from LogMark) (*logReading, error) {
	log, err := openLog(from.Path)
	if err != nil {
		return nil, err
	}
	defer log.close()

	reading := &logReading{replaced: !log.continues(from)}
	offset := from.Offset
	if reading.replaced {
		offset = 0
	}
	reading.skippedBytes = max(0, log.size-offset-maxScanBytes)
	offset += reading.skippedBytes
	start := log.scanStart(offset)
	if err := scanLog(io.NewSectionReader(log.file, start, log.size-start), offset-start, reading.add); err != nil {
		return nil, fmt.Errorf("%s: %w", from.Path, err)
	}
	reading.end, err = log.markAt(log.size)
	return reading, err
}

// resolveLogOverride returns path, or the newest log in it if it is a folder.
func resolveLogOverride(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return path, nil // opening it reports any error
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return "", err
	}
	// The names hold the launch time, so they sort by it.
	for _, entry := range slices.Backward(entries) {
		if strings.HasPrefix(entry.Name(), "kit_") && strings.HasSuffix(entry.Name(), ".log") {
			return filepath.Join(path, entry.Name()), nil
		}
	}
	return "", fmt.Errorf("%s holds no kit_*.log", path)
}

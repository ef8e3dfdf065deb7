package compiler

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// This file finds the files that MuJoCo alone would miss.

// The schemes that URDF exporters put before a mesh's path.
const (
	packageScheme = "package:"
	gazeboScheme  = "model:"
	fileScheme    = "file:"
)

// locate turns the log's name for a file into an absolute path.
func (d *disk) locate(name fileName) string {
	folder := filepath.Dir(d.tops[name.Part])
	scheme, rest, _ := strings.Cut(name.Path, "//")
	switch scheme {
	case packageScheme, gazeboScheme:
		return d.findInPackage(folder, rest)
	case fileScheme:
		if decoded, err := url.PathUnescape(rest); err == nil && !d.has(from(folder, rest)) {
			rest = decoded
		}
		return from(folder, rest)
	}
	path := from(folder, name.Path)
	if len(d.included) == 0 || isXML(path) || d.has(path) {
		return path
	}
	return d.findIncludedAsset(path)
}

// from is the path that one in a file of that folder means.
func from(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

// findInPackage resolves "PACKAGE/rest" as ROS does, and also without ROS: the package is a folder
// of that name beside any folder above the top file or on ROS_PACKAGE_PATH, or else the
// nearest of those folders that has a package.xml and the file.
func (d *disk) findInPackage(folder, name string) string {
	_, rest, _ := strings.Cut(name, "/")
	var above, candidates []string
	for dir := folder; len(above) == 0 || dir != above[len(above)-1]; dir = filepath.Dir(dir) {
		above = append(above, dir)
	}
	for _, dir := range slices.Concat(above, filepath.SplitList(d.PackagePath)) {
		candidates = append(candidates, filepath.Join(dir, name))
	}
	for _, dir := range above {
		if d.has(filepath.Join(dir, "package.xml")) {
			candidates = append(candidates, filepath.Join(dir, rest))
		}
	}
	return candidates[max(slices.IndexFunc(candidates, d.has), 0)]
}

var assetFolder = regexp.MustCompile(`\s(?:mesh|texture|asset)dir\s*=\s*["']([^"']+)`)

// noteIncluded remembers the asset folders that an XML file outside the top file's folder declares.
func (d *disk) noteIncluded(name fileName, text []byte) {
	top := filepath.Dir(d.tops[name.Part])
	dir := filepath.Dir(from(top, name.Path))
	if !isXML(name.Path) || dir == top {
		return
	}
	folders := d.included[dir]
	for _, match := range assetFolder.FindAllSubmatch(xmlComment.ReplaceAll(asUTF8(text), nil), -1) {
		folders = append(folders, filepath.Join(dir, string(match[1])))
	}
	if len(folders) > 0 {
		d.included[dir] = folders
	}
}

// findIncludedAsset finds an asset that MuJoCo last looks for directly beside the included file that
// names it, ignoring that file's meshdir. If several such folders have it, it stays missing.
func (d *disk) findIncludedAsset(missing string) string {
	found := map[string]bool{}
	for dir, folders := range d.included {
		if name, err := filepath.Rel(dir, missing); err == nil && filepath.IsLocal(name) {
			for _, folder := range folders {
				if candidate := filepath.Join(folder, name); d.has(candidate) {
					found[candidate] = true
				}
			}
		}
	}
	for only := range found {
		if len(found) == 1 {
			return only
		}
	}
	return missing
}

// otherCase returns the file beside path whose name differs from it only in case, or "".
func (d *disk) otherCase(path string) string {
	entries, _ := os.ReadDir(filepath.Dir(path)) // an unreadable folder has no such file
	for _, entry := range entries {
		if other := filepath.Join(filepath.Dir(path), entry.Name()); strings.EqualFold(other, path) && d.has(other) {
			return other
		}
	}
	return ""
}

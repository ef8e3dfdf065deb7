package plan

// Paths lists the files that the study file names. Those that its model names in turn are known only from a load.
func (f *File) Paths() []string {
	paths := []string{f.programPath, f.Model.FilePath}
	for _, part := range f.Model.Attach {
		paths = append(paths, part.FilePath)
	}
	return paths
}

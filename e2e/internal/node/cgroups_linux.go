package node

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const cgroupRoot = "/sys/fs/cgroup"

// cgroups holds a folder for each hierarchy, by its controllers.
type cgroups map[string]string

func ownCgroups() (cgroups, error) {
	text, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	own := cgroups{}
	for line := range strings.Lines(string(text)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if controllers := fields[1]; controllers != "" {
			own[controllers] = filepath.Join(cgroupRoot, strings.TrimPrefix(controllers, "name="), fields[2])
		}
	}
	if own["memory"] == "" {
		return nil, errors.New("it needs cgroup v1, and this kernel was started with only v2")
	}
	return own, nil
}

// makeCgroups makes a child of each of this process's cgroups, for the node's root to manage.
func makeCgroups(name string) (cgroups, error) {
	own, err := ownCgroups()
	if err != nil {
		return nil, err
	}
	made := cgroups{}
	for controllers, parent := range own {
		dir := filepath.Join(parent, name)
		if err := os.Mkdir(dir, 0o755); err != nil {
			return made, err
		}
		made[controllers] = dir
		if err := prepareCgroup(dir, strings.Split(controllers, ",")); err != nil {
			return made, err
		}
	}
	return made, nil
}

func prepareCgroup(dir string, controllers []string) error {
	var errs []error
	if slices.Contains(controllers, "cpuset") {
		for _, name := range []string{"cpuset.cpus", "cpuset.mems"} {
			inherited, err := os.ReadFile(filepath.Join(dir, "..", name))
			errs = append(errs, err, os.WriteFile(filepath.Join(dir, name), inherited, 0))
		}
	}
	// Otherwise the whole node would weigh as much as one thread of the machine.
	if slices.Contains(controllers, "cpu") {
		errs = append(errs, os.WriteFile(filepath.Join(dir, "cpu.shares"), []byte("20480"), 0))
	}
	for _, name := range []string{".", "cgroup.procs", "tasks"} {
		errs = append(errs, os.Chown(filepath.Join(dir, name), firstID, firstID))
	}
	return errors.Join(errs...)
}

func (c cgroups) controllers() []string { return slices.Sorted(maps.Keys(c)) }

func (c cgroups) add(pid int) error {
	var errs []error
	for _, dir := range c {
		errs = append(errs, os.WriteFile(filepath.Join(dir, "cgroup.procs"), []byte(strconv.Itoa(pid)), 0))
	}
	return errors.Join(errs...)
}

// remove takes the deepest folders first, since only a cgroup without children can go.
func (c cgroups) remove() error {
	var errs []error
	for _, top := range c {
		var dirs []string
		errs = append(errs, filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return err
		}))
		for _, dir := range slices.Backward(dirs) {
			errs = append(errs, os.Remove(dir))
		}
	}
	return errors.Join(errs...)
}

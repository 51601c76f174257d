package guard

import (
	"fmt"
	"os"
)

// CheckFolder refuses a folder in which another user could plant a key, a roster or a graph to run.
// Root may use anyone's, as it may run anyone's program.
func CheckFolder(dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	uid, shared := ownerOf(info)
	switch me := os.Geteuid(); {
	case me != 0 && uid != 0 && uid != me:
		return fmt.Errorf("%s belongs to another user; run as that user, or choose a folder of your own", dir)
	case shared:
		return fmt.Errorf("other users can write to %s; stop that with chmod go-w, or choose a private folder", dir)
	}
	return nil
}

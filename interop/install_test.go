//go:build interop

package interop

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// shell runs a script with the user's Go settings, so that the build cache serves.
func shell(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-eu", "-c", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

func TestInstalledOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	home, platform := t.TempDir(), runtime.GOOS+"/"+runtime.GOARCH
	// The repository is made of the working tree, so that this tests what has not been committed yet.
	shell(t, "..", `git init -q --bare "$ORIGIN"
		export GIT_DIR="$ORIGIN" GIT_WORK_TREE=. GIT_CONFIG_GLOBAL=/dev/null
		git add -A
		git -c user.name=test -c user.email=test@example.com commit -qm test
		git tag v0.9.8`, "ORIGIN="+filepath.Join(home, "decom.git"))
	shell(t, home, `git clone -q "file://$PWD/decom.git"
		(cd decom && go install -buildvcs=true ./cmd/decom && make dist DIST=../dist DIST_ENV= PLATFORMS=`+platform+`)
		rm -rf decom decom.git
		(cd dist && sha256sum -c decom_v0.9.8_SHA256SUMS)
		tar -xzf dist/*.tar.gz`, "GOBIN="+filepath.Join(home, "bin"))

	unpacked := "decom_v0.9.8_" + runtime.GOOS + "_" + runtime.GOARCH
	assert.Equal(t, "CHANGELOG.md\nLICENSE\ndecom\nterraform-provider-decom\n", shell(t, home, "LC_ALL=C ls "+unpacked))
	for _, folder := range []string{"bin", unpacked} {
		c, installed := newCloud(t, 0), filepath.Join(home, folder, "decom")
		assert.Equal(t, "decom v0.9.8\n", run(t, nil, installed, "version"))
		run(t, c.env, "sh", "-c", `cd && exec "$0" delete eks shop --region us-west-2 --yes`, installed)
		c.requireShopGone(t)
	}
}

// Writes gVisor's precompiled seccomp filters, as its own Bazel build does. Run it in gVisor's
// folder, on the processor that gVisor is built for.
//
// The published module lacks those of the kernel and the file server, which every sandbox would
// then compile as it starts. Its filters for systrap's processes are x86-64's.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"gvisor.dev/gvisor/pkg/seccomp/precompiledseccomp"
	_ "gvisor.dev/gvisor/pkg/sentry/platform/systrap"
	"gvisor.dev/gvisor/pkg/sentry/platform/systrap/stubfilter"
	kernel "gvisor.dev/gvisor/runsc/boot/filter/config"
	gofer "gvisor.dev/gvisor/runsc/gofer/fs/filter/config"
)

const file = `package %s

import "gvisor.dev/gvisor/pkg/seccomp/precompiledseccomp"

const PrecompilationDisabledAtBuildTime = false

func ListPrecompiled() []string { return %#v }

func GetPrecompiled(name string) (precompiledseccomp.Program, bool) {
	switch name {
%s
	}
	return precompiledseccomp.Program{}, false
}
`

func write(path string, precompile func() ([]precompiledseccomp.Program, error)) {
	programs, err := precompile()
	if err != nil {
		log.Fatal(err)
	}
	var names []string
	cases := ""
	for _, program := range programs {
		names = append(names, program.Name)
		cases += program.SwitchCase("precompiledseccomp")
	}
	text := fmt.Sprintf(file, filepath.Base(filepath.Dir(path)), names, cases)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		log.Fatal(err)
	}
}

func main() {
	write("pkg/sentry/platform/systrap/stubfilter_precompiled.go", stubfilter.PrecompiledPrograms)
	write("runsc/boot/filter/filter_precompiled.go", kernel.PrecompiledPrograms)
	write("runsc/gofer/fs/filter/filter_precompiled.go", gofer.PrecompiledPrograms)
}

# Installing into a prefix. The scripts read the paths from the environment, where no quoting is lost.

PREFIX ?= /usr/local
LIBDIR ?= lib
# Unexpanded, or make would drop a $ and the letter after it, and install somewhere else.
install uninstall: export override PREFIX := $(value PREFIX)
install: export override LIBDIR := $(value LIBDIR)
install uninstall: export override DESTDIR := $(value DESTDIR)

packages.test += pkgconf man-db groff-base zsh fish python3

.PHONY: install uninstall

# Under sudo, Cargo is seldom on the PATH, and would leave root's files in the user's checkout.
install: $(if $(SUDO_USER),,build) ## Install under PREFIX (/usr/local) and its LIBDIR (lib), inside DESTDIR if that is set
	@packaging/install

uninstall: ## Remove what `make install` put under PREFIX
	@packaging/uninstall

# Installing into a prefix. The scripts read the paths from the environment, where no quoting is lost.

PREFIX ?= /usr/local
install uninstall: export PREFIX := $(PREFIX)

TEST_PACKAGES += pkgconf man-db groff-base zsh fish git

.PHONY: install uninstall

# Under sudo, Cargo is seldom on the PATH, and would leave root's files in the user's checkout.
install: $(if $(SUDO_USER),,build) ## Install under PREFIX (/usr/local), inside DESTDIR if that is set
	@packaging/install

uninstall: ## Remove what `make install` put under PREFIX
	@packaging/uninstall

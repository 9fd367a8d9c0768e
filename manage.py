#!/usr/bin/env python
from ssdd_server.manage import main

if __name__ == "__main__":
    main()

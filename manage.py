#!/usr/bin/env python
from studyplatform.cli import main

if __name__ == "__main__":
    main()

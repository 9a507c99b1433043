<?php

function greet() { return "hello"; }

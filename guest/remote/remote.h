#pragma once

int remote_main(char **operands);

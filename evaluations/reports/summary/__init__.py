"""The first page of a report. It is made from the stored figures alone, so a report of any release has one."""
